import unittest

from envfile import parse


class ParseTest(unittest.TestCase):
    def test_plain(self):
        self.assertEqual(parse("A=1\n\nB = two\n"), {"A": "1", "B": "two"})

    def test_quotes_and_references(self):
        self.assertEqual(parse("A='x y' # note\nB=\"${A}!\"\n"), {"A": "x y", "B": "x y!"})


if __name__ == "__main__":
    unittest.main()
