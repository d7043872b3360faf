from users import get_user, get_user_name


def address(user_id):
    return f"{get_user_name(user_id)} <{get_user(user_id)['email']}>"
