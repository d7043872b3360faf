# The price of one unit in euro cents, from each quantity on.
TIERS = {
    "paper": [(1, 400), (10, 350), (100, 300)],
    "ink": [(1, 2500), (5, 2200)],
    "stapler": [(1, 900)],
}


def price(product, count):
    tiers = TIERS[product]
    if count >= tiers[-1][0]:
        return count * tiers[-1][1]
    tiers.reverse()
    return count * next(cents for least, cents in tiers if count >= least)
