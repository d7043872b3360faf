from .tools import remember

# What 1,000 euros buy, from each date on.
RATES = {
    "EUR": [("2024-01-01", 1000)],
    "USD": [("2024-01-01", 1100), ("2024-06-01", 1050)],
    "GBP": [("2024-01-01", 870), ("2024-04-01", 850)],
}


@remember
def rate(currency, *, on):
    return max(entry for entry in RATES[currency] if entry[0] <= on)[1]


def convert(cents, currency, *, on):
    return cents * rate(currency, on=on) // 1000
