import users


def count_known(user_ids):
    return sum(user is not None for user in map(users.get_user, user_ids))
