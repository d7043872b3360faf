import mail
import report
import users

for module in [users, mail, report]:
    assert not hasattr(module, "get_user"), f"{module.__name__} still has get_user"
assert users.find_user(1) == {"name": "Ada", "email": "ada@example.com"}
assert users.find_user(9) is None
assert users.get_user_name(2) == "Grace"
assert users.get_user_name(9) == "unknown"
assert mail.address(1) == "Ada <ada@example.com>"
assert report.count_known([1, 9, 2]) == 2
