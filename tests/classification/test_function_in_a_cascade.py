import lexeval


def test_an_edited_function_at_the_end_of_a_cascade_is_asked_again(server):
    server.answer = "I cannot tell."

    def predictions(label):
        options = {"model": "small", "price": (1, 2), "budget": 1, "samples": 2, "progress": False}
        return lexeval.evaluate("ledgar", data="sample", n=2, escalate_to=lambda prompt: label, **options).predictions

    assert predictions("Notices") == [["Notices"]] * 2
    paid_requests = len(server.calls)
    assert predictions("Waivers") == [["Waivers"]] * 2
    assert len(server.calls) == paid_requests
