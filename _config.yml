title: Which uncertainty?
author: the uqbook contributors
copyright: "2026"
exclude_patterns: [".*", src, tests, dist]
bibtex_bibfiles: [book/references.bib]

# These settings serve a plain `jupyter-book build .`; `uqbook build` executes with papermill and turns them off.
execute:
  execute_notebooks: force
  timeout: -1
  raise_on_error: true
  stderr_output: remove

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath, substitution]

latex:
  use_jupyterbook_latex: false

sphinx:
  recursive_update: true
  config:
    # The whole list, since Jupyter Book's own includes Thebe, which points at another host.
    extensions:
      - jupyter_book
      - myst_nb
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_exercise
      - sphinx_external_toc
      - sphinx_proof
      - sphinx_togglebutton
      - sphinxcontrib.bibtex
      - uqbook.publish.extension
    language: en
    include_patterns: ["book/**.md", "notebooks/*"]
    nb_custom_formats:
      .py: [jupytext.reads, {fmt: "py:percent"}]
    nb_merge_streams: true
    nb_render_markdown_format: myst
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    myst_heading_anchors: 3
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    autodoc_member_order: bysource
    autodoc_typehints: none
    default_role: code
    napoleon_custom_sections: [Returns]  # as prose: a colon in it does not end a type
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [book.js]
    html_favicon: book/_static/favicon.svg
    html_copy_source: false
    html_show_sourcelink: false
    html_context: {default_mode: auto}
    html_theme_options:
      navbar_persistent: []
      pygments_light_style: a11y-high-contrast-light
      pygments_dark_style: github-dark
      use_download_button: false
      use_fullscreen_button: false
    # MathJax 3.2.2 (Apache 2.0), in the one-file build that needs no fonts and so works from file://.
    mathjax_path: mathjax/tex-svg-full.js
    mathjax3_config:
      # Without these two, a mistyped command is an error that the tests can see.
      tex: {packages: {"[-]": [noundefined, noerrors]}}
      # The menu would fetch its extras from another host.
      options: {enableMenu: false}
