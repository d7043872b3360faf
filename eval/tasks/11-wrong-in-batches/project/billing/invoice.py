from .catalog import price
from .fees import fees_for
from .rates import convert
from .settings import settings_for


def render(order):
    settings = settings_for(order["customer"])
    lines = [(f"{count} x {product}", price(product, count)) for product, count in order["items"]]
    lines += fees_for(order, settings)
    net = sum(cents for _, cents in lines)
    lines.append((settings["tax"]["label"], net * settings["tax"]["percent"] // 100))

    currency = settings["currency"]
    lines = [(label, convert(cents, currency, on=order["date"])) for label, cents in lines]
    lines.append(("Total", sum(cents for _, cents in lines)))
    return "\n".join(f"{label}: {cents // 100}.{cents % 100:02} {currency}" for label, cents in lines)
