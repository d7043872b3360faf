from greeting import greet

for name in ["Ada", "Grace"]:
    assert greet(name) == f"Welcome, {name}!", greet(name)
