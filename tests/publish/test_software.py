import pytest

from uqbook.publish import software


def test_no_address_is_invented(monkeypatch):
    monkeypatch.delenv("UQBOOK_REPOSITORY", raising=False)
    assert software.repository() is None and software.colab("two-kinds") is None
    assert "http" not in software.first_cell().source and ".whl[class]" in software.first_cell().source


def test_colab_is_offered_for_github_alone(monkeypatch):
    monkeypatch.setenv("UQBOOK_REPOSITORY", "https://github.com/owner/name.git")
    assert software.colab("coins") == "https://colab.research.google.com/github/owner/name/blob/notebooks/coins.ipynb"
    assert "git+https://github.com/owner/name" in software.first_cell().source
    monkeypatch.setenv("UQBOOK_REPOSITORY", "https://example.org/group/name/")
    assert software.repository() == "https://example.org/group/name" and software.colab("coins") is None


@pytest.mark.parametrize("address", ["owner/name", "git@github.com:owner/name", 'https://github.com/a/b"><script>'])
def test_what_is_no_web_address_is_refused(monkeypatch, address):
    monkeypatch.setenv("UQBOOK_REPOSITORY", address)
    with pytest.raises(ValueError, match="must be an address like"):
        software.repository()
