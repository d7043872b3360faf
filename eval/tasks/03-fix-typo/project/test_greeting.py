import unittest

from greeting import greet


class GreetingTest(unittest.TestCase):
    def test_greet(self):
        self.assertEqual(greet("Ada"), "Welcome, Ada!")


if __name__ == "__main__":
    unittest.main()
