from .invoice import render


def render_all(orders):
    return [render(order) for order in orders]
