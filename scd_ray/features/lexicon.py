"""Closed classes of English words, which carry style more than topic.

Saved models depend on these lists and their order: a change needs a new model format.
"""

_CLASSES = {
    "article": "a an the",
    "first person": "i me my mine myself",
    "first person plural": "we us our ours ourselves",
    "second person": "you your yours yourself yourselves",
    "third person": "he him his himself she her hers herself",
    "third person plural": "they them their theirs themselves",
    "it": "it its itself there here",
    "demonstrative": "this that these those",
    "question word": "what which who whose when where why how whether",
    "be": "am is are was were be been being",
    "auxiliary": "have has had having do does did doing done",
    "modal": "can could will would should may might must cannot",
    "negation": "not no never none nor neither nothing nobody",
    "coordinator": "and or but so yet",
    "subordinator": "if because since while although though unless until as than once",
    "preposition": """of to in on at for with by from about into over under after before between
        through during without within against among across around up down out off per via onto
        toward behind beyond above below along like""",
    "quantifier": """all any some each every both either many much more most few less least several
        other another such same own enough lot lots one two three""",
    "indefinite": """something anything everything someone anyone everyone somebody anybody
        everybody""",
    "connective": """however therefore thus hence moreover furthermore nevertheless nonetheless
        consequently additionally accordingly indeed otherwise instead meanwhile similarly
        likewise alternatively""",
    "sequence": "first second third firstly secondly finally lastly next then also too again",
    "intensifier": """very really quite extremely highly totally absolutely completely definitely
        certainly clearly obviously truly especially particularly""",
    "hedge": """maybe perhaps probably possibly likely apparently somewhat rather fairly seems seem
        usually generally typically often sometimes almost""",
    "filler": "just actually basically simply literally pretty anyway anyways well even only still",
    "time": "now already always ever soon currently recently today",
    "opinion": "think believe feel guess suppose suggest recommend hope agree assume",
    "bookish": """whom whilst upon amongst thereby therein thereof whereas wherein whereby shall
        ought albeit notwithstanding regarding towards""",
    "chat": """lol imo imho btw afaik iirc fyi tbh idk ok okay yeah yep nope hey oh gonna wanna
        gotta kinda sorta stuff guys cool dunno u ur tho thru cuz""",
    "courtesy": "please thanks thank sorry hi hello cheers",
    "swearing": "fuck fucking shit damn hell crap ass bullshit",
    "latin": "etc eg ie vs viz cf",
    "apostrophe left out": """dont doesnt didnt cant wont isnt arent wasnt werent couldnt wouldnt
        shouldnt havent hasnt im ive thats theyre youre whats theres""",
    "negative contraction": """don't doesn't didn't can't won't isn't aren't wasn't weren't couldn't
        wouldn't shouldn't haven't hasn't hadn't ain't""",
    "contraction": """i'm i've i'd i'll you're you've you'd you'll we're we've we'd we'll they're
        they've they'd they'll he's she's it's that's there's here's what's let's it'll""",
    "british": """colour colours behaviour behaviours favour favourite honour neighbour neighbours
        flavour flavours labour humour centre metre theatre licence defence grey learnt realise
        realised organise organised organisation organisations recognise recognised optimise
        optimised optimisation analyse analysed initialise minimise utilise programme travelling""",
    "american": """color colors behavior behaviors favor favorite honor neighbor neighbors flavor
        flavors labor humor center theater defense gray gotten realize realized organize organized
        organization organizations recognize recognized optimize optimized optimization analyze
        analyzed initialize minimize utilize traveling""",
}

WORD_CLASSES = {name: words.split() for name, words in _CLASSES.items()}
