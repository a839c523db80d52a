"""What the synthetic participants and their interviewer say. The pool is small, so that embedding it is cheap."""

LOW = (
    "i feel cheerful and full of energy most days",
    "i sleep well and wake up rested",
    "i love spending the weekend with my friends",
    "life is going really well for me right now",
    "i am excited about the year ahead",
    "i enjoy my work and i am proud of it",
    "we laugh a lot at home",
    "i feel calm and happy with who i am",
)
HIGH = (
    "i feel hopeless and empty most days",
    "i lie awake all night and i am always exhausted",
    "nothing interests me any more",
    "i feel like a failure and i blame myself",
    "i can't concentrate and i barely eat",
    "i have been crying a lot and staying in bed",
    "i avoid everyone because i feel so low",
    "everything feels heavy and pointless",
)
NEUTRAL = (
    "i moved here about six years ago",
    "i usually take the bus downtown",
    "my sister lives near the coast",
    "i studied accounting for a while",
    "the apartment is on the second floor",
    "it was raining when i came in",
)
PROMPTS = (
    "how are you doing today",
    "where are you from originally",
    "what do you do to relax",
    "how have you been feeling lately",
)
