"""What the synthetic videos say. Personal accounts share the vlogs' manner and the lectures' subject."""

import random
from dataclasses import dataclass

FILLERS = {
    "day": ("Monday", "Friday", "Sunday", "weekend", "morning", "evening"),
    "span": ("weeks", "months", "a year", "ages"),
    "outing": ("the market", "the beach", "the gym", "the library", "a cafe", "the park"),
    "chore": ("baking bread", "painting the hall", "fixing my bike", "planting herbs", "packing boxes"),
    "subject": ("diagnosis", "neurobiology", "epidemiology", "pharmacology", "risk factors", "treatment"),
}
ANY_COMMENT = ("Great video", "Who is watching this at night", "The sound is a bit quiet", "Subscribed")


@dataclass(frozen=True)
class Kind:
    titles: tuple[str, ...]
    descriptions: tuple[str, ...]
    speech: tuple[str, ...]
    comments: tuple[str, ...]


OWN_DEPRESSION = Kind(
    titles=("My {day} with depression", "Why I was gone for {span}", "A hard {day}... vlog", "Honest life update"),
    descriptions=(
        "Talking about my own depression.",
        "I have been struggling for {span}.",
        "A low {day}, filmed as it was.",
        "How my therapy is going.",
    ),
    speech=(
        "hi everyone I have felt empty and hopeless for {span}",
        "this {day} I could not get out of bed again",
        "my doctor changed my antidepressants and I still feel numb",
        "I tried going to {outing} but I just cried",
        "my depression makes even {chore} feel impossible",
        "I hardly sleep and I do not enjoy anything any more",
    ),
    comments=("You are not alone", "I hope you feel better soon", "Thank you for being so open", "Stay strong"),
)
EVERYDAY = Kind(
    titles=("My {day} routine", "Come with me to {outing}", "A busy {day}... vlog", "Life update: {chore}"),
    descriptions=(
        "Spend the {day} with me.",
        "I have been planning this for {span}.",
        "A slow {day}, filmed as it was.",
        "Today I am {chore}.",
    ),
    speech=(
        "hi everyone I have looked forward to this for {span}",
        "this {day} I got up early and made pancakes",
        "my sister came round and we went to {outing}",
        "I spent the whole {day} {chore}",
        "I tried going to {outing} but it was closed",
        "I am a bit tired but it was such a fun day",
    ),
    comments=("Love your kitchen", "Where is that jacket from", "This made my day", "Please film more of these"),
)
LECTURE = Kind(
    titles=("Depression: {subject}", "Lecture on the {subject} of depression", "Mood disorders, part 2. {subject}"),
    descriptions=(
        "A psychiatry lecture on {subject}.",
        "Revision for medical students.",
        "Slides on the {subject} of major depression.",
    ),
    speech=(
        "today we cover the {subject} of major depressive disorder",
        "patients often report low mood lasting for {span}",
        "the next slide summarises trials of antidepressants",
        "clinicians should ask about sleep and appetite",
        "prevalence estimates differ between studies",
        "the exam will include a question on {subject}",
    ),
    comments=("Very clear explanation", "This helped me pass my exam", "Are the slides available", "Good summary"),
)


def draw(templates: tuple[str, ...], count: int, chance: random.Random) -> str:
    fillers = {slot: chance.choice(words) for slot, words in FILLERS.items()}
    return " ".join(chance.sample(templates, count)).format(**fillers)
