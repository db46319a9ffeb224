"""The English words that sentence embeddings weigh wrongly: they put "rose" near "fell", and far from "higher"."""

# Words that leave what happened, and to what, as it is.
FILLERS = """a an the some my our its this these that those there is are was were be been being am has have had having
    do does did got get gets getting became become becomes will 's 've 're 'm also then just now again already still
    in on at for cause causes caused causing occurred occurs happened happens
    very really quite so much extremely sharp sharply steep steeply significant significantly substantial
    substantially considerable considerably dramatic dramatically marked markedly sudden suddenly rapid rapidly
    severe severely serious seriously heavy heavily intense badly completely totally further unexpected
    unexpectedly repeatedly constant constantly"""

# Alone, these name nothing that another text could share.
PRONOUNS = "it this that these those which what who he she they them him her i me we us you one both all such"

# Each line is one meaning, whose wordings match each other and nothing else. An underscore joins an idiom.
SYNONYMS = """
not no never n't cannot
may might could possibly perhaps maybe
poor bad
big large huge
staff employee employees worker workers personnel
error errors mistake mistakes
cost costs expense expenses
lumbar lower_back
smoking
"""

# The same, for what may stand before or after its subject: "higher prices", "prices rose".
EVENTS = """
increase increases increased increasing rise rises rose risen rising raise raises raised raising higher grew grow
    grows grown growing growth climbed climbing jump jumped surged surging soared soaring spike spiked boost
    boosts boosted greater go_up goes_up went_up gone_up going_up pushed_up pushes_up drove_up drives_up
decrease decreases decreased decreasing fall falls fell fallen falling drop drops dropped dropping decline declines
    declined declining reduce reduces reduced reducing reduction lower lowers lowered lowering plunged plummeted
    slump slumped shrank shrinking go_down goes_down went_down gone_down going_down pushed_down drove_down
failure failures fail fails failed failing broke broken breakdown breakdowns broke_down broken_down break_down
    breaks_down breaking_down malfunction malfunctioned malfunctioning stopped_working stops_working gave_out
shortage shortages lack lack_of lacked insufficient not_enough too_few too_little scarcity shortfall
delay delays delayed delaying late held_up arrived_late ran_late behind_schedule
closure closures closed closes closing shut shut_down shutdown
stop stops stopped stopping stoppage halt halts halted
start starts started starting begin begins began begun
improve improves improved improving improvement better
worsen worsens worsened worsening worse deteriorated deteriorating deterioration
prevent prevents prevented preventing prevention averted
loss losses lose loses lost losing
damage damages damaged damaging damage_to
injury injuries injured injuring injury_to injuries_to
"""

# Neighbours in the embedding that name different things. Each matches only itself.
DISTINCT = """up down more less fewer most least high low hot cold warm cool open wet dry fast slow early long short
    strong weak good small old new young full empty positive negative maximum minimum major minor best worst
    before after above below over under with without to from by into out off inside outside upper inner outer
    left right front rear back top bottom north south east west northern southern eastern western
    and or but if unless only all few many can must should would always often sometimes rarely
    i me we us you your he him his she her they them their it
    man men woman women male males female females boy boys girl girls mother mothers father fathers mum mom dad
    son sons daughter daughters brother brothers sister sisters husband wife grandmother grandfather
    boyfriend girlfriend aunt uncle niece nephew
    buy buys buying bought buyer buyers sell sells selling sold seller sellers employer employers
    one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion
    trillion hundreds thousands millions billions half twice double doubled triple tripled
    first second third fourth fifth sixth seventh eighth ninth tenth last next
    seconds minute minutes hour hours day days week weeks month months year years hourly daily weekly monthly
    morning afternoon evening night yesterday today tomorrow spring summer autumn winter
    monday tuesday wednesday thursday friday saturday sunday weekday weekend
    january february march april june july august september october november december
    red green blue yellow orange purple pink black white brown
    upstairs downstairs upstream downstream upward upwards downward downwards faster slower larger smaller
    older younger frequently occasionally opaque transparent stable unstable husbands wives heterosexual
    myself yourself fifteenth twenties thirties quarterfinal weekdays weekends consulate murdered"""
