from .tools import merge

DEFAULTS = {
    "currency": "EUR",
    "tax": {"label": "VAT", "percent": 20},
    "fees": [("Shipping", 500)],
}

CUSTOMERS = {
    "acme": {},
    "bakery": {"tax": {"percent": 7}},
    "corner": {"currency": "USD", "tax": {"label": "Sales tax"}},
    "depot": {"currency": "GBP", "fees": [("Freight", 2000)]},
}


def settings_for(customer):
    return merge(DEFAULTS, CUSTOMERS[customer])
