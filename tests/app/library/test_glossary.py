def test_repeated_correction_is_offered_until_declined(library):
    assert not library.glossary.record_correction("Zentryx")
    assert library.glossary.record_correction("Zentryx")
    library.glossary.remove_terms(["Zentryx"])
    assert not library.glossary.record_correction("Zentryx")
