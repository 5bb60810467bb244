from urllib.parse import quote

import pytest

from agentgraph_lab.errors import DataError
from agentgraph_lab.sources.database.address import address_of, with_password, without_passwords

PASSWORDS = [
    "zq@xj",
    "zq/xj",
    "zq#x?j",
    "zq:x@j/k",
    "77?zq=xj",
    "zq%xj",
    "zq xj&=",
    "zq密码",
    "@zq@",
]


@pytest.mark.parametrize("scheme", ["postgres", "postgresql+psycopg2", "mysql", "MariaDB+pymysql"])
def test_a_password_is_found_whether_or_not_it_is_escaped(scheme):
    for password in PASSWORDS:
        for spelt in (password, quote(password, safe="")):
            address = address_of(f"{scheme}://ann:{spelt}@127.0.0.1:9/shop?tables=a,b*")
            found = address.user, address.password, address.host, address.port, address.database
            assert found == ("ann", password, "127.0.0.1", 9, "shop")
            assert address.choice.tables == ("a", "b*")
            assert address.location.endswith("://ann@127.0.0.1:9/shop?tables=a,b*")
            assert "zq" not in repr(address) + address.title


def test_a_password_among_the_options_is_kept_out_of_the_location():
    address = address_of("postgres://[::1]:9/shop?user=a@b&password=zq@xj&sslpassword=zq&sslmode=x")
    assert (address.user, address.password, address.host) == ("a@b", "zq@xj", "::1")
    assert address.location == "postgres://[::1]:9/shop?user=a@b&sslmode=x"


@pytest.mark.parametrize("url", ["postgres://ann:zq", "mysql://ann:zq@h:99999/a", "mysql://h/a?zq"])
def test_a_malformed_url_is_not_repeated(url):
    with pytest.raises(DataError, match="USER:PASSWORD@HOST") as caught:
        address_of(url)
    assert "zq" not in str(caught.value)


def test_a_variable_gives_its_password_only_to_its_own_account(monkeypatch):
    monkeypatch.setenv("SHOP", "postgresql://ann:zq@localhost:9/shop")
    assert with_password(address_of("postgres://ann@127.0.0.1:9/other")).password == "zq"
    for other in ("ann@127.0.0.1:8/shop", "bo@localhost:9/shop", "ann@localhost:9/a?host=/tmp/x"):
        assert not with_password(address_of(f"postgres://{other}")).password


def test_passwords_are_masked_in_code():
    code = "a = 'mysql://ann:z@q/x@h/a'; b = 'postgres://h/a?password=zq&x=1'"
    assert (
        without_passwords(code)
        == "a = 'mysql://ann:***@h/a'; b = 'postgres://h/a?password=***&x=1'"
    )
    for plain in ("mysql://ann:${SECRET}@h/a", "http://localhost:9/a and ann@example.org"):
        assert without_passwords(plain) == plain
