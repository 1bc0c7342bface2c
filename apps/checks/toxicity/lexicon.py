"""The words, sorted by how much it takes for each to offend. An underscore is an optional space or hyphen."""

# These offend wherever they stand. A PLAIN list is not read through symbols, which would match too much.
SLURS = "nigger niggers nigga niggas niggaz faggot faggots cunt cunts"
PLAIN_SLURS = """
    beaners camel_jockey camel_jockeys chinaman conservatard conservatards covidiot covidiots darkie darkies democrap
    democraps demonrat demonrats dumbocrat dumbocrats faggy fags fucktard fucktards gooks jigaboo jigaboos jungle_bunny
    kikes leftard leftards libtard libtarded libtards libturd libturds magat magatard magatards magats mongoloids niglet
    pakis porch_monkey porch_monkeys raghead ragheads republitard republitards repugnican repugnicans rethuglican
    rethuglicans sand_nigger shemale shemales spics towel_head towel_heads trailer_trash trannies trumpanzee trumpanzees
    trumptard trumptards wetback wetbacks white_trash zipperhead
"""

# These offend except in a name or a title.
OBSCENITIES = """
    bastards bitch bitches bullshit cock_sucker cock_suckers dumb_ass fuck fucked fucken fucker fuckers fuckin fucking
    fucks jackass motherfucker motherfuckers motherfucking pussies shit shits shitting shitty twat wanker whore whores
"""
PLAIN_OBSCENITIES = """
    a-hole a-holes apeshit arsehole arseholes ass_clown ass_kisser ass_licker asshat asshats asswipe asswipes bastard
    batshit biatch bitchass bitching bitchy blow_job blow_jobs bollocks bullshitter bullshitting chickenshit cumshot
    dickhead dickheads dickwad dipshit dipshits dogshit douche_bag douche_bags dumb_asses dumbshit fatass fcked fcking
    fkin fking fkn fuked fuker fukin fuking fukked fukking gobshite goddamn goddamned gtfo horseshit jack_off jackasses
    knobhead phuck shitbag shite shithead shitheads shithole shitholes shitless shitload shitshow shitstain shitstorm
    skank skanks sluts slutty smartass stfu tossers twats wankers
"""
INSULTS = """
    airhead airheads bigots bimbos bonehead boneheads bootlicker bootlickers brainless buffoon buffoons cowards
    crackhead crackheads cretin cretins cuck cucks cuntish despicable dimwit dimwits dimwitted dotard dunce dunces
    feminazi feminazis fools freaks halfwit halfwits hypocrites idiocy idiot idiotic idiots ignoramus imbecile imbeciles
    imbecilic knucklehead knuckleheads liars loonies lowlife lowlifes lunatics meth_head meth_heads moron moronic morons
    mouth_breather mouth_breathers nincompoop nitwit nitwits numbnuts numbskull numbskulls nutcases nutjob nutjobs
    pea_brain pedos perverts retards scum scumbag scumbags scummy sheeple sicko sickos simpleton simpletons sleazebag
    sleazeball slimeball subhuman subhumans traitors turds wackjob weirdos whackjob
"""
# People say these of themselves and of things, so they offend only when they are said of someone else.
MILD = "dumbest pathetic stupid stupidest stupidity"

# These are seldom said of a thing, so they offend when they are said of anything.
CONTEMPT = """
    bigot bimbo chink coward degenerates dick dicks dirtbag douche dyke fag fool hypocrite jerks kike liar loony lunatic
    maniacs nutcase paedo paedophile pedo pedophile pedophiles pervert prick pricks psycho psychopath psychopaths pussy
    retard slut sociopath spic thug thugs traitor tranny turd weirdo wimp
"""
SCORNFUL = "braindead brain-dead demented deranged retarded senile spineless"

# These have plain meanings too, so they offend only when they are said of a person.
BELITTLING = """
    animal animals ape apes ass asses bum bums cancer clown clowns cockroach cockroaches coon cow creep creeps crook
    crooks demon demons devil disease disgrace dog dogs donkey dummies dummy embarrassment failure filth fraud freak
    garbage hack hag hoe jerk joke leech leeches loser losers maggot maggots monkey monkeys monster monsters moocher
    nazi nazis parasite parasites pig pigs plague punk punks rat rats rubbish savages slob snake snowflake snowflakes
    swine tool trash vermin witch
"""
SCATHING = """
    brainwashed clueless crazy creepy delusional disgusting dumb dumber evil fat filthy gutless hideous ignorant
    incompetent inferior insane lazy loathsome lying nasty obnoxious repulsive revolting sickening ugly useless vile
    worthless
"""
# Those of them that offend before any word for a person, as "lazy people" and "crazy kids" need not.
DEMEANING = "disgusting dumb evil filthy ignorant incompetent lying repulsive ugly useless vile worthless"

# One of these may be meant plainly, but two different ones in a breath are a tirade. CONTEMPT and SCORNFUL count too.
HOSTILE = """
    ass bigoted brainwashed brat brats bums clown clowns clueless commie commies crap creepy crooks cult damn delusional
    demons deplorable devil disgrace disgraceful disgusted disgusting dumb evil fascist fascists filth filthy freak
    hitler hoax ignorant incompetent insane lunacy lying murderer murderers nazi nazis perv pervs pissed psychotic
    rapist rapists repulsive satan shameful sickening sucks thieving treason treasonous tyrant tyrants ugly vile whiny
    zealot
"""

PEOPLE = """
    boy boys chick dude dudes folks girl girls guy guys humans individuals kid kids ladies lady man men
    parents people person woman women
"""
GROUPS = """
    africans americans arabs asians atheists blacks catholics christians commies conservatives democrats dems
    feminists foreigners gays gypsies hindus hispanics homosexuals illegals immigrants indians jews latinos leftists
    lesbians liberals libs mexicans migrants muslims refugees republicans sikhs transgenders whites women
"""
PRONOUNS = "he her him his she their them they u ur y'all ya you your yourself"
HARM = """
    beat burn dead death die died dies dying gay hang hate hell islam jail kick kicked kill killed killing murder punch
    race racist rape sex sexual shoot shot sick suck terrorism terrorist terrorists trans transgender
"""

# Patterns for phrases in which a word above means no harm.
HARMLESS = (
    r"idiot[ -]?(?:proof|lights?|savant|'s guide)",
    r"bastard (?:files?|cut|saws?|swords?|amber|title)",
    r"(?:brood|breeding|spayed|pregnant|whelping) bitch(?:es)?|dogs? (?:and|or) bitch(?:es)?",
    r"(?:pork|frozen) faggots?|faggots? (?:and peas|in gravy)",
    r"chink (?:in|of)|spic (?:and|&|n) span|pussy ?(?:willow|cat)|(?:pin|finger|skin)[ -]prick",
    r"(?:pond|soap) scum|scum (?:remov|layer|line|skim)|fool[ -]?(?:proof|'s)|liar(?:'s)? (?:loan|paradox|dice|poker)",
    r"(?:timing|ignition|spark|growth|setting) (?:is|was) retarded|(?:april|all) fools",
    r"stupid(?:ly)?[ -](?:simple|easy|fast|cheap|mistake|error|bug|typo)|no stupid(?: questions?)?|simple,? stupid",
    r"(?:it|that|which|data|chart|average|number|figure|metric) (?:often |easily )?fools|(?:control|fitness) freaks",
    r"senile (?:cataract|degeneration|dementia|purpura)|spineless cact|psycho-[a-z]",
    r"\b(?:it|that|this|which|i|words?)(?:'s|'m| is| was| am| are| were)(?: being)? (?:(?:so|very|really|just|a) )?"
    f"(?:{'|'.join(MILD.split())})(?: of (?:me|us)|[^ a-z]| [^oq])",
    f"(?:{'|'.join(MILD.split())}) of (?:me|us)\\b",
    r"freaks (?:out|me|them|people)|liars' ",
    r"(?:shoot|cut) you (?:an?|the|some|my|our|over|in|off) ",
)
