import functools


def merge(base, overrides):
    """Returns base with overrides laid over it. Dictionaries are merged, and other values replaced."""
    result = dict(base)
    for key, value in overrides.items():
        if isinstance(value, dict) and key in result:
            result[key].update(value)
        else:
            result[key] = value
    return result


def remember(function):
    """Saves calling a function again with the same arguments."""
    results = {}

    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        key = (*args, *sorted(kwargs))
        if key not in results:
            results[key] = function(*args, **kwargs)
        return results[key]

    return wrapper
