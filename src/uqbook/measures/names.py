"""The names of the measures (Schweighofer et al., Table 1)."""

CELLS = tuple(row + column for row in "ABC" for column in "123")

KEYS = (*(f"TU({cell})" for cell in CELLS), "AU(A)", "AU(B)", "AU(C)", *(f"EU({cell})" for cell in CELLS))

#: The 17 measures that are distinct and not zero under a proper scoring rule.
MEASURES = (
    *("TU(A1)", "TU(A2)", "TU(A3)", "TU(B/C1)", "TU(B/C2)", "TU(B/C3)"),
    *("AU(A)", "AU(B)", "AU(C)"),
    *("EU(A1)", "EU(A2)", "EU(A3)", "EU(B1)", "EU(B3)", "EU(C1)", "EU(C2)", "EU(C3)"),
)
