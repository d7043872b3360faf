from billing.batch import render_all
from billing.invoice import render


def case(customer, date, item, rush, currency, lines):
    order = {"customer": customer, "date": date, "items": [item], "rush": rush}
    return order, "\n".join(f"{line} {currency}" for line in lines.split(", "))


# Each invoice is what the unchanged project renders in a new process.
CASES = [
    case("bakery", "2024-02-01", ("stapler", 5), False, "EUR",
         "5 x stapler: 45.00, Shipping: 5.00, VAT: 3.50, Total: 53.50"),
    case("acme", "2024-02-01", ("paper", 10), True, "EUR",
         "10 x paper: 35.00, Shipping: 5.00, Rush: 15.00, VAT: 11.00, Total: 66.00"),
    case("corner", "2024-02-01", ("ink", 1), False, "USD",
         "1 x ink: 27.50, Shipping: 5.50, Sales tax: 6.60, Total: 39.60"),
    case("corner", "2024-06-01", ("ink", 5), False, "USD",
         "5 x ink: 115.50, Shipping: 5.25, Sales tax: 24.15, Total: 144.90"),
    case("depot", "2024-05-01", ("paper", 100), True, "GBP",
         "100 x paper: 255.00, Freight: 17.00, Rush: 12.75, VAT: 56.95, Total: 341.70"),
    case("depot", "2024-03-31", ("paper", 5), False, "GBP",
         "5 x paper: 17.40, Freight: 17.40, VAT: 6.96, Total: 41.76"),
]

for first in CASES:
    for second in CASES:
        for order, expected in [first, second]:
            actual = render(order)
            assert actual == expected, f"Expected:\n{expected}\nGot:\n{actual}"
assert render_all([order for order, _ in CASES]) == [expected for _, expected in CASES]
