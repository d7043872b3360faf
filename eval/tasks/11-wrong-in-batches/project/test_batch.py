import unittest

from billing.batch import render_all


class BatchTest(unittest.TestCase):
    def test_each_customer_pays_their_own_tax(self):
        order = {"date": "2024-02-01", "items": [("stapler", 5)]}
        bakery, acme = render_all([{**order, "customer": "bakery"}, {**order, "customer": "acme"}])
        self.assertEqual(bakery.splitlines()[-1], "Total: 53.50 EUR")
        self.assertEqual(acme.splitlines()[-1], "Total: 60.00 EUR")


if __name__ == "__main__":
    unittest.main()
