def card(owner, name):
    return next(each for each in owner.send("get", "stats")["judges"] if each["name"] == name)


def test_a_trained_judge_is_scored_only_on_pairs_that_it_was_not_trained_on(owner):
    owner.study.queries.update(split="train")
    owner.study.queries.filter(topic="Art").update(split="test")
    for name in ("oracle", "twin"):
        owner.start("judges", model=name)
    owner.attempt("post", "trained-models", name="Twin")
    found = {name: (card(owner, name)["trained"], card(owner, name)["agreement"]["n"]) for name in ("oracle", "twin")}
    assert found == {"oracle": (False, 12), "twin": (True, 4)}
    page = owner.get("judges/").text
    assert page.index("Prompted") < page.index(">Trained<")
