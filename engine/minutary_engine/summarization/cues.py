"""Phrases that mark tasks, decisions and open questions. They only nominate sentences, which the model then judges."""

import re
from dataclasses import dataclass

type Pattern = re.Pattern[str]


def _compile_words(alternatives: str) -> Pattern:
    """Compile alternatives that match whole words in any case. A line break in `alternatives` is not a space."""
    return re.compile(rf"\b(?:{re.sub(r'\n *', '', alternatives)})\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Cues:
    commitment: Pattern  # The speaker takes on a task.
    request: Pattern  # The speaker asks a listener to do something.
    plan: Pattern  # Any other task.
    acceptance: Pattern  # Begins the answer that accepts a request.
    refusal: Pattern  # Begins an answer that rejects a request or a proposal.
    decision: Pattern
    open_question: Pattern
    hedge: Pattern  # Makes a sentence a mere proposal.
    procedure: Pattern  # Is about the running of the meeting itself.
    reversal: Pattern
    deadline: Pattern
    agreement_claim: Pattern  # In a written sentence, says that something was decided.
    group_subject: str
    unfit_wording: Pattern  # In a written sentence, shows that it copies speech or talks about the prompt.
    unnamed_subject: Pattern | None  # Starts a written sentence whose speaker the model has left unnamed.
    owner_prefix: str  # Starts a written action. The placeholder is the owner.
    request_prefix: str  # Starts one that was requested of nobody in particular.
    group_prefix: str  # Starts one that the group takes on.
    action_prefix: str  # Starts any other.
    group_pronoun: Pattern
    decision_prefix: str
    question_prefix: str


_ENGLISH_MONTH = "(?:january|february|march|april|may|june|july|august|september|october|november|december)"
ENGLISH_CUES = Cues(
    commitment=_compile_words(
        """I(?:'ll| will| shall|'m (?:going to|gonna|planning to)| am going to| plan to| need to|'ve got ?t[ao]
        | can (?:also |just |definitely )?(?:take|do|send|write|look|check|ask|share|put|set|make|reach|follow|get|post
        |open|create|update|draft|handle|prepare|try))(?! not\\b)|let me (?:follow up|check with|get back)"""
    ),
    request=_compile_words("(?:can|could|would|will) you|please|if you (?:can|could)|I(?:'d like| want| need) you to"),
    plan=_compile_words(
        """you(?:'ll| will|'re (?:gonna|going to)| are going to) (?:be \\w+ing|work|do|have to|need)|action items?
        |we(?:'ll| will|'re (?:gonna|going to)| need to| have to| should) (?:\\w+ )?(?:send|share|follow|schedule|ask
        |check|write|post|publish|update|prepare|contact|review|test|run|find out|set up|reach|meet|create|open|book)
        |(?:somebody|someone) (?:needs to|should|has to)|next steps?|(?:designer|manager|expert|team) will
        |(?-i:(?!It|That|This|There|They|We|You|Which|What)[A-Z]\\w+)(?: will| is going to)(?! be (?!\\w+ing))"""
    ),
    acceptance=_compile_words("yes|yeah|yep|sure|of course|will do|no problem|absolutely|I'll|I will|I can|can do"),
    refusal=_compile_words("no(?! problem)|nope|sorry|I can't|I don't think|I'd rather not|I disagree|not really"),
    decision=_compile_words(
        """decided|decision|agreed|we agree|carried|approved|settled|have consensus|resolved|(?:go|going) (?:with|for)
        |stick (?:with|to)|scrap|let's (?:use|keep|drop|have|make|do|move|take|leave|skip|ship|postpone|not)
        |we(?:'ll| will| won't|'re (?:not )?(?:gonna|going to)| are (?:not )?going to) (?:\\w+ )?(?:use|keep|drop|have
        |make|take|leave|include|sell\\w*|ship|move|postpone|launch|buy|hire|switch|adopt)"""
    ),
    open_question=_compile_words(
        """open (?:question|issue|point)|(?:don't|do not) know yet|still (?:unclear|unknown|open|don't know|haven't)
        |not (?:yet )?(?:clear|decided)|remains to be|undecided|unresolved|to be (?:decided|determined)|the question is
        |(?:need|have) to (?:decide|figure out|find out)|(?:not sure|don't know) whether"""
    ),
    hedge=_compile_words("maybe|perhaps|might|what if|how about|wondering|(?:should|shall|do) we|if we"),
    procedure=_compile_words(
        """(?:next|previous|this|last) slide|(?:my|the|your) screen|hear me|see you|(?:un)?mute|let you
        |hand (?:it )?over|(?:move|moving) on|move to (?:the )?next|get started|wrap up|close the meeting
        |get to (?:that|it|this)|come back to|I(?:'ll| will) (?:now |just )?(?:present
        |show|talk|start|begin|explain|go through|go over|say|tell|give (?:a|an|you))"""
    ),
    reversal=_compile_words(
        """scra(?:p|tch) (?:that|the)|instead(?! of)|after all|changed? (?:my|our) mind|cancel\\w*|no longer|reverse
        |forget (?:about|that|the|what)|on second thoughts?|take (?:that|it) back|never ?mind|actually,? (?:no|let's)
        |(?:drop|undo|withdraw|revisit) (?:that|the)|change of plan"""
    ),
    deadline=_compile_words(
        f"""(?<!as of )(?<!last )(?<!since )(?:next |this )?(?:mon|tues|wednes|thurs|fri|satur|sun)day
        |today|tomorrow|tonight|this (?:morning|afternoon|evening|week|month)|next (?:week|month|meeting|call)
        |end of (?:the |this |next )?(?:day|week|month|quarter|year|{_ENGLISH_MONTH})
        |{_ENGLISH_MONTH} \\d\\d?\\w*|\\d\\d?\\w* (?:of )?{_ENGLISH_MONTH}"""
    ),
    agreement_claim=_compile_words("agree[ds]|decide[ds]|decision (?:to|was)|approved|settled on|chose"),
    unfit_wording=_compile_words(
        "(?-i:I|us)|we|you|your|my|our|me|yeah|okay|alright|gonna|something|stuff|excerpt|the sentence|unspecified"
        "|the (?:assistant|secretary) (?:will|to)"
    ),
    unnamed_subject=re.compile(r"(?:The speaker|They(?! (?:are|were)))\b(?! \w\b)"),
    group_subject="The group",
    owner_prefix="{} will",
    request_prefix="The request was to",
    group_prefix="The team will",
    action_prefix="The",
    group_pronoun=_compile_words("we"),
    decision_prefix="It was decided to",
    question_prefix="It is still unclear",
)
_GERMAN_MONTH = "(?:januar|februar|märz|april|mai|juni|juli|august|september|oktober|november|dezember)"
_GERMAN_TASK_VERB = "(?:werde|schicke|sende|kümmere|übernehme|mache?|schreibe|prüfe|kläre|frage|rufe|bereite|erstelle)"
GERMAN_CUES = Cues(
    commitment=_compile_words(f"ich {_GERMAN_TASK_VERB}|{_GERMAN_TASK_VERB} ich"),
    request=_compile_words("(?:kannst|könntest|würdest|übernimmst) du|(?:können|könnten|würden) Sie|bitte"),
    plan=_compile_words("wir (?:müssen|werden)|(?:müssen|werden) wir|jemand (?:muss|sollte)|kümmert sich|übernimmt"),
    acceptance=_compile_words("ja|klar|gerne?|natürlich|mache? ich|in Ordnung"),
    refusal=_compile_words("nein|leider|eher nicht|lieber nicht"),
    decision=_compile_words(
        """beschlie(?:ß|ss)en|beschlossen|Beschluss|entschieden|entscheiden|einigen uns|angenommen|genehmigt|abgemacht
        |wir nehmen|nehmen wir|bleiben (?:wir )?bei"""
    ),
    open_question=_compile_words("unklar|offene Frage|noch offen|ungeklärt|wissen (?:wir )?noch nicht|zu klären"),
    hedge=_compile_words("vielleicht|eventuell|könnten wir|sollen wir|wie wäre"),
    procedure=_compile_words("nächste Folie|Bildschirm|hören Sie mich|hört ihr mich|das Wort"),
    reversal=_compile_words("stattdessen|doch (?:nicht|lieber)|streichen|zurück(?:nehmen|gezogen)|abgesagt|vergesst"),
    deadline=_compile_words(
        f"""(?:nächsten )?(?:(?:mon|diens|donners|frei|sams|sonn)tag|mittwoch)|heute|(?:über)?morgen
        |(?:diese|nächste)[nr]? (?:woche|monat|sitzung)|ende (?:der woche|des monats|{_GERMAN_MONTH})
        |\\d\\d?\\. {_GERMAN_MONTH}"""
    ),
    agreement_claim=_compile_words("beschloss(?:en)?|entschied(?:en)?|vereinbart|einigten?|geeinigt"),
    unfit_wording=_compile_words("ich|wir|du|uns|Auszug"),
    unnamed_subject=re.compile(r"Der Sprecher\b"),
    group_subject="Die Gruppe",
    owner_prefix="{} wird",
    request_prefix="Es wurde gebeten",
    group_prefix="Das Team wird",
    action_prefix="",
    group_pronoun=_compile_words("wir"),
    decision_prefix="Es wurde beschlossen",
    question_prefix="Offen bleibt",
)
_CHINESE_NUMBER = r"[\d一二三四五六七八九十]+"
CHINESE_CUES = Cues(
    commitment=re.compile("我(?:会|會|来|來|去|负责|負責|明天|今天|下周|尽快)"),
    request=re.compile("[请請麻烦煩]你|你(?:来|來|去|负责|負責|能不能)"),
    plan=re.compile("我[们們](?:需要|要|得)|[负負][责責]|安排"),
    acceptance=re.compile("好|行|可以|没问题|沒問題"),
    refusal=re.compile("不行|不可以|不同意|恐怕"),
    decision=re.compile("[决決]定|就这么定|就這麼定|通[过過]了|定下|[确確]定[为為用]"),
    open_question=re.compile("[还還][没沒不]有?(?:[确確决決]?定|清楚)|待定|尚未"),
    hedge=re.compile("也[许許]|可能|要不要|是不是|如果"),
    procedure=re.compile("下一[页頁]|屏幕|[听聽]得到|介[绍紹]一下|[说說]一下"),
    reversal=re.compile("改[为為成用]|取消|算了|不再"),
    deadline=re.compile(
        f"[今明后後]天|(?:[上下本这這]+[个個]?)?(?:[周週]|星期)[一二三四五六日天]|下[个個]?[周週月]|[月年]底"
        f"|{_CHINESE_NUMBER}月{_CHINESE_NUMBER}[日号號]"
    ),
    agreement_claim=re.compile("[决決]定|同意|一致"),
    unfit_wording=re.compile("[我你]"),
    unnamed_subject=None,
    group_subject="会议",
    owner_prefix="{}将",
    request_prefix="会议要求",
    group_prefix="团队将",
    action_prefix="",
    group_pronoun=re.compile("我[们們]"),
    decision_prefix="会议决定",
    question_prefix="",
)
CUES_BY_LANGUAGE = {"en": ENGLISH_CUES, "de": GERMAN_CUES, "zh": CHINESE_CUES}
