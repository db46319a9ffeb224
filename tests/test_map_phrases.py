"""The merging rule against model-labelled phrase pairs. docs/map.md quotes these counts."""

import pytest

from cisan.report.encoder import Encoder
from cisan.report.merging import merge

# The rule and its thresholds were chosen on these two lists.
CHOSEN_ON_SAME = """
the pump broke down | pump failure
prices rose | higher prices
prices fell | a drop in prices
heavy rain | heavy rainfall
the road was closed | closure of the road
flights were delayed | flight delays
a shortage of staff | not enough staff
oil prices rose sharply | a rise in the price of oil
the server crashed | a server crash
the basement flooded | flooding in the basement
a power cut | a power outage
customers complained | customer complaints
the battery died | a dead battery
sales declined | falling sales
the car was damaged | damage to the vehicle
poor sleep | bad sleep
the pipe leaked | a leaking pipe
revenue increased | revenue growth
the delivery was late | delayed delivery
the engine overheated | overheating of the engine
workers were injured | injuries to employees
the app keeps crashing | the app crashes
I cancelled my subscription | I canceled the subscription
production stopped | production was halted
a lack of training | insufficient training
the factory shut down | the factory closed
rising costs | increased expenses
high temperatures | hot weather
the bearing wore out | a worn bearing
children got sick | kids became ill
reduced demand | demand fell
the valve did not open | the valve didn't open
a software bug | a bug in the software
job losses | people lost their jobs
the doctor was late | the physician was late
strong winds | high winds
the shop closed | the store closed
an error in the data | data errors
the fire | a blaze
interest rates went up | higher interest rates
corrosion of the pipes | corroded pipes
the purchase of the firm | the acquisition of the company
"""
CHOSEN_ON_DIFFERENT = """
prices rose | prices fell
sales went up | sales went down
more traffic | less traffic
the valve was open | the valve was closed
hot water | cold water
the engine started | the engine stopped
safe conditions | unsafe conditions
the pump failed | the pump did not fail
caused injuries | prevented injuries
pump A failed | pump B failed
Apple shares fell | Tesla shares fell
oil prices rose | gas prices rose
imports grew | exports grew
the north gate was locked | the south gate was locked
the gate was locked | the gate was unlocked
revenue rose 5% | revenue rose 15%
the heater was on | the heater was off
prices rose and sales fell | prices fell and sales rose
the dog bit the courier | the courier bit the dog
inflation | deflation
hypertension | hypotension
the patient improved | the patient worsened
the bridge collapsed | the bridge almost collapsed
the fuel pump failed | the water pump failed
the request was approved | the request was rejected
the team won | the team lost
nurses went on strike | doctors went on strike
flights to Paris | flights from Paris
the drug is harmful | the drug is harmless
a profit | a loss
the seal may leak | the seal leaked
with a helmet | without a helmet
knee pain | ankle pain
the lights flickered | the lights failed
wheat harvest failed | rice harvest failed
the file was uploaded | the file was downloaded
the employer resigned | the employee resigned
tighter rules | looser rules
revenue fell | profit fell
the currency strengthened | the currency weakened
the bus was late | the train was late
a margin of -3% | a margin of 3%
"""

# These two were written after the thresholds were fixed. Only "the guard attacked" has changed the rule since.
FRESH_SAME = """
the compressor malfunctioned | failure of the compressor
wages have risen | an increase in wages
the shipment was held up | shipment delays
the roof collapsed | the collapse of the roof
a shortage of nurses | too few nurses
margins shrank | lower margins
the museum was shut | the museum's closure
the cable snapped | a broken cable
unemployment soared | rising unemployment
the match was cancelled | cancellation of the match
the tank exploded | a tank explosion
my luggage was lost | lost baggage
the website was down | a website outage
the driver was tired | driver fatigue
contaminated water | water contamination
the fridge stopped working | the refrigerator broke down
air quality got worse | deteriorating air quality
the company went bankrupt | the company's bankruptcy
the disk was full | the disk ran out of space
a billing mistake | billing errors
the river overflowed | the river burst its banks
residents were evacuated | the evacuation of residents
the drain was blocked | a clogged drain
he lost weight | weight loss
tourist numbers dropped | a decline in tourist numbers
the password expired | an expired password
a weak dollar | the dollar weakened
crops were destroyed | destruction of crops
the staff were rude | rude employees
the alarm did not sound | the alarm never sounded
"""
FRESH_DIFFERENT = """
wages have risen | wages have not risen
demand picked up | demand dried up
the pressure was too high | the pressure was too low
the alarm was enabled | the alarm was disabled
the patient gained weight | the patient lost weight
line 3 stopped | line 4 stopped
Boeing cut its forecast | Airbus cut its forecast
the bank raised rates | the bank held rates
the cable was connected | the cable was disconnected
the tenant complained | the landlord complained
the order arrived early | the order arrived late
a budget surplus | a budget deficit
the dose was overestimated | the dose was underestimated
copper prices climbed | silver prices climbed
the inlet valve stuck | the outlet valve stuck
the firm hired staff | the firm fired staff
France beat Spain | Spain beat France
reduced the risk of stroke | raised the risk of stroke
the brakes failed | the brakes worked
the test was positive | the test was negative
a legal strike | an illegal strike
the road was widened | the road was narrowed
the client was overcharged | the client was undercharged
the vaccine was effective | the vaccine was ineffective
sales fell in March | sales fell in April
the kidney was damaged | the liver was damaged
few customers returned | many customers returned
the loan was repaid | the loan was not repaid
the guard was attacked | the guard attacked
the water froze | the water boiled
"""


@pytest.fixture(scope="module")
def encoder():
    return Encoder()


def merged(lines, encoder):
    return [line for line in lines.strip().splitlines() if merge(line.split(" | "), encoder) == [0, 0]]


@pytest.mark.parametrize("lines", [CHOSEN_ON_DIFFERENT, FRESH_DIFFERENT], ids=["chosen on", "fresh"])
def test_different_things_stay_apart(lines, encoder):
    assert merged(lines, encoder) == []


@pytest.mark.parametrize(("lines", "count"), [(CHOSEN_ON_SAME, 29), (FRESH_SAME, 21)], ids=["chosen on", "fresh"])
def test_most_paraphrases_merge(lines, count, encoder):
    assert len(merged(lines, encoder)) == pytest.approx(count, abs=1)  # processors round differently


def test_paraphrases_gather_and_their_opposites_do_not(encoder):
    phrases = ["pump failure", "prices rose", "prices fell", "the pump broke down", "lower prices", "higher prices"]
    assert merge(phrases, encoder) == [0, 1, 2, 0, 2, 1]


def test_the_embedding_parts_words_that_share_a_stem(encoder):
    assert merge(["the organ", "the organization", "organs"], encoder) == [0, 1, 0]


def test_a_node_does_not_drift(encoder):
    first, second, third = "the doctor took the car", "the physician took the car", "the physician took the vehicle"
    assert merge([second, third], encoder) == [0, 0]
    assert merge([first, second, third], encoder) == [0, 0, 2]


def test_text_that_the_encoder_cannot_read_does_not_merge(encoder):
    phrases = ["цены выросли", "выросли цены", "цены упали", "价格飙涨", "价格暴跌", "😀", "😡", "\ud83d", "..."]
    assert merge(phrases, encoder) == list(range(len(phrases)))
