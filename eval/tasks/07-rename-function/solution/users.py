USERS = {
    1: {"name": "Ada", "email": "ada@example.com"},
    2: {"name": "Grace", "email": "grace@example.com"},
}


def find_user(user_id):
    return USERS.get(user_id)


def get_user_name(user_id):
    user = find_user(user_id)
    return user["name"] if user else "unknown"
