"""Glossary terms that sound like ordinary words, for `glossary.py`. `references` are lists of normalized words."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import wordfreq
from rapidfuzz import fuzz, process

GENERATED_TERM_COUNT = 100
MIN_WORD_LETTERS = 4
RARE_WORD_RANKS = slice(10_000, 50_000)  # In English, by frequency. Surnames and brands are mostly in this range.

NAMES_AND_PRODUCTS = (
    "Margie Wright Knight Payne Paine Reid Reed Weekes Moore Moor Knowles Greene Browne Whyte Wilde Younge Goode "
    "Lowe Sharpe Strang Towne Cooke Foote Hart Harte Blood Woods Waite Wynn Wye Tue Thiem Finck Fink Theresa "
    "Doug Justin Barry Carrie Mary Sunny Sonny Penny Jenny Benny Manny Annie Eddie Willie Wendy Sandy Holly Hallie "
    "Reilly Riley Maeby Mabey Sherry Shaw Shore Sean Dawn Aaron Erin Alan Ellen Owen Evan Ivan Mundy Summers Button "
    "Sutton Dutton Cullen Collar Keyes Cheney Chester Lester Foster Feaver Coffey Coughlin Hedrick Smoak Drinkard "
    "Mark Bill Will Grant Pat Sue Rob Chip Price Short Long Case Power Banks "
    "WeWork WeTransfer OneDrive LinkedIn InDesign OneNote YouTube WhatsApp PowerPoint SharePoint GoTo InVision "
    "AnyDesk TeamViewer HelloFresh MyChart UpToDate NextDoor LastPass SendGrid ClickUp SumUp MeetUp WeChat ToDo "
    "Lyft Flickr Tumblr Fiverr Kool Xero Wyze Qlik Zoom Slack Teams Notion Remote Progress Marketing Function "
    "Medication Pressure Anything Lately Workday Outlook Lexapro Allegra Aleve Cialis Celexa Chantix Lyrica"
).split()


def generate_compound_terms(references: Sequence[Sequence[str]]) -> list[str]:
    """Return the most frequent pairs of words, written like "WeTransfer"."""
    pair_counts = Counter(pair for words in references for pair in pairwise(words) if "".join(pair).isalpha())
    return ["".join(map(str.capitalize, pair)) for pair, _ in pair_counts.most_common(GENERATED_TERM_COUNT)]


def generate_neighbor_terms(references: Sequence[Sequence[str]]) -> list[str]:
    """Return, for each of the most frequent words, the unspoken rare word that is spelled most like it."""
    word_counts = Counter(word for words in references for word in words if len(word) >= MIN_WORD_LETTERS)
    rare_words = wordfreq.top_n_list("en", RARE_WORD_RANKS.stop)[RARE_WORD_RANKS]
    unspoken_words = [word for word in rare_words if word.isalpha() and word not in word_counts]
    terms = []
    for word, _ in word_counts.most_common(GENERATED_TERM_COUNT):
        [(neighbor, _, _)] = process.extract(word, unspoken_words, scorer=fuzz.ratio, limit=1)
        terms.append(neighbor.capitalize())
    return list(dict.fromkeys(terms))
