"""Finds the virtual interviewer's prompts in E-DAIC's transcripts, which name no speaker.

Which follow-up questions she asked gives the label away, so they must not pass as the participant's words.
Her short remarks ("that's good") are not listed, because participants say them too.
"""

import re
from itertools import groupby

# Over lower-case words without punctuation. A space after an optional word belongs inside its brackets.
PROMPTS = """
(hi )?im ellie( thanks for coming in today)?
thanks for coming in today
i was created to talk to people( in a safe and secure environment)?
(in a )?safe and secure environment
think of me as a friend( i dont judge)?( i cant)?( im a computer)?
(im not a therapist but )?im here to learn about people( and would love to learn about you)?
(and )?would love to learn about you
ill ask a few questions to get us started
(and )?please feel free to tell me anything
your answers are totally confidential
are you (ok|okay) with this
how are you doing today
where are you from( originally)?
when did you move to (la|l a|los angeles)
why did you move to (la|l a|los angeles)
how do you like (la|l a|los angeles|your living situation)
what are some things you (really like|dont really like|like|dont like) about (la|l a|los angeles|living here)
how easy was it for you to get used to living in (la|l a|los angeles)
how often do you go back to your (hometown|home town)
do you travel (a lot|much)
what do you enjoy about traveling
id love to hear about one of your trips
what(d| did) you study at school
are you still (doing that|working (in|on) that)
what do you do (now|to relax|when youre annoyed|when you are annoyed|for a living)
what made you decide to do that
whats your dream job
do you consider yourself (an introvert|more shy or outgoing)
do you have roommates
what are some things you like to do for fun
how are you at controlling your temper
what are some things that (make you really mad|usually put you in a good mood)
(whens|when was) the last time you (argued with someone( and what was it about)?|felt really happy)
(whens|when was) the last time that happened
how did you feel in that moment
tell me about (a situation that you wish you had handled differently|the hardest decision youve ever had to make)
tell me about (an event or something that you wish you could erase from your memory|the last time you felt really happy)
tell me about (something you did recently that you really enjoyed|your relationship with your family|your kids)
tell me about a time when someone made you feel really badly about yourself
how close are you to (your family|them)
whos someone thats been a positive influence in your life
is there anything you regret
could you have done anything to avoid it
whats one of your most memorable experiences
(whats|what are) something you feel guilty about
how easy is it for you to get a good nights? sleep
are they triggered by something
what are you like when you dont (sleep well|get enough sleep)
do you feel that way often
do you feel down
how have you been feeling lately
how do you cope with (that|them)
have you noticed any changes in your behaviou?r( or thoughts)?( lately)?
have you (ever )?been diagnosed with (depression|ptsd|p t s d)
have you ever served in the military
were you ever deployed
how old were you when you (enlisted|joined the military)
how did serving in the military change you
what did you do after the military
how long ago were you diagnosed
what got you to seek help
what (were|are) your symptoms
do you have disturbing thoughts
do you (still )?go to therapy( now)?
do you feel (like )?therapy is useful
is going to a therapist helping you
what sort of changes have you noticed( since youve been going to therapy)?
why did you stop going
do you find it easy to be a parent
whats the (best|hardest) thing about being a parent
what are some ways that youre different as a parent than your parents
how would your best friend describe you
what would you say are some of your best qualities
what are some things you wish you could change about yourself
what advice would you give (to )?yourself (10|ten) or (20|twenty) years ago
what are you most proud of( in your life)?
how do you spend your ideal weekend
can you (tell me (more )?about (that|it)|give me an example( of that)?|be a little bit more specific)
tell me more about that
id love to hear all about it
how hard is that
(ok |okay )?i think (ive|i have) asked everything i need to
thanks for sharing your thoughts with me
"""
CONTRACTED = {"im": "i am", "ill": "i will", "id": "i would", "whats": "what is", "whos": "who is", "dont": "do not"}
FILLERS = frozenset({"ok", "okay", "so", "and", "um", "uh", "hi", "alright", "goodbye", "bye"})


def _or_spelt_out(word: re.Match) -> str:
    return f"({word[0]}|{CONTRACTED[word[0]]})" if word[0] in CONTRACTED else word[0]


PROMPT = re.compile(r"\b(?:{})(?= |$)".format(re.sub("[a-z]+", _or_spelt_out, "|".join(PROMPTS.strip().splitlines()))))


def split_prompts(text: str) -> tuple[str, list[str]]:
    """A row as what remains of it, and the prompts that were in it."""
    words = text.split()
    plain = [re.sub(r"\W", "", word.lower()) for word in words]
    joined, asked = " ".join(plain), [False] * len(words)
    for match in PROMPT.finditer(joined):
        first, count = joined.count(" ", 0, match.start()), match[0].count(" ") + 1
        asked[first : first + count] = [True] * count
    if not any(asked):
        return text, []
    runs = groupby(zip(words, asked, strict=True), key=lambda pair: pair[1])
    prompts = [" ".join(word for word, _ in run) for is_prompt, run in runs if is_prompt]
    rest = [at for at, is_prompt in enumerate(asked) if not is_prompt]
    return "" if all(plain[at] in FILLERS for at in rest) else " ".join(words[at] for at in rest), prompts
