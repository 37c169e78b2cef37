"""The wording of every prompt. The excerpt comes first, so that questions about it reuse the key-value cache."""

from minutary_engine.summarization.items import ItemKind

SYSTEM_TEXT = "You are a meticulous secretary who writes the minutes of meetings. You report only what was said."
EXCERPT = "Excerpt from a meeting:\n\n{text}\n\n{instruction}"
PLAIN = "{text}\n\n{instruction}"
NOTES = "Excerpt from the minutes:\n\n{text}\n\n{instruction}"
QUOTATION = '{speaker} says: "{text}"\n{instruction}'

WRITE_POINTS = (
    "Summarize this excerpt for the minutes in three short sentences, in {language}, in the past tense. State the "
    "substance (facts, findings, proposals, conclusions), not who said what. Ignore jokes and small talk."
)
WRITE_TITLE = (
    "Write a section heading for this text, in {language}: at most six words that name its particular subjects. Do not "
    "use the words meeting, notes or discussion."
)
TITLE_PREFIX = "##"
WRITE_SUMMARY = (
    "Write an abstract of the whole meeting in two sentences, in {language}. The first names all its subjects in a few "
    "words each, and the second gives its most important result. Add nothing to the notes."
)
QUOTE_OUTCOMES = (
    "Copy the sentences in which somebody takes on a task or the group makes a decision, word for word, one on each "
    "line, at most three. If there is none, answer None."
)
WRITE_OUTCOME = {
    ItemKind.ACTION: "Record who will do what",
    ItemKind.DECISION: "Record this decision",
    ItemKind.QUESTION: "Record this open question",
}
OUTCOME_STYLE = (
    " in one short, formal sentence in {language}, in the third person. It must make sense on its own, so name the "
    "thing that is meant. Add nothing else."
)
BEGIN_WITH = ' Begin with "{prefix}".'

IS_OUTCOME = {
    ItemKind.ACTION: (
        "Does the quoted sentence give someone a task to do after this meeting is over? Answer Yes or No.",
        "Is this sentence an action item that belongs in the minutes? Answer Yes or No.",
    ),
    ItemKind.DECISION: ("Does this sentence state a final decision of the group? Answer Yes or No.",),
    ItemKind.QUESTION: ("Does this sentence raise an important issue that is left unresolved? Answer Yes or No.",),
}
# This wording separates true from false statements far better than "Is the statement supported?" does.
IS_ENTAILED = 'Based on the excerpt, can we conclude that "{text}"? Yes or No?'
IS_SMALL_TALK = "Based on the excerpt, can we conclude that it is mostly small talk? Yes or No?"
IS_ABANDONED = 'Based on the excerpt, can we conclude that the earlier plan "{text}" was abandoned? Yes or No?'
