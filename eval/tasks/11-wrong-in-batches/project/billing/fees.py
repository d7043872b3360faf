RUSH_CENTS = 1500


def fees_for(order, settings):
    fees = settings["fees"]
    if order.get("rush"):
        fees += [("Rush", RUSH_CENTS)]
    return fees
