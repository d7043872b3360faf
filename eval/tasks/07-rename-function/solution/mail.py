from users import find_user, get_user_name


def address(user_id):
    return f"{get_user_name(user_id)} <{find_user(user_id)['email']}>"
