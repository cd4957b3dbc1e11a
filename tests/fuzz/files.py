"""Feed the file readers mutated files. Any error but a RankwireError, or a slow read, is a fault.

python -m tests.fuzz.files --seconds 600
"""

import argparse
import gzip
import random
import sys
import tempfile
import time
import traceback
from pathlib import Path

from rankwire.errors import RankwireError
from rankwire.ratings.league import League
from rankwire.ratings.ranking import rank
from rankwire.readers import Draft, ReadOptions, read
from rankwire.readers.formats.sources import Source
from rankwire.wire.decoding import decode_at
from rankwire.wire.encoding import encode
from tests.readers import samples
from tests.readers.test_layouts import LAYOUTS

SLOW_SECONDS = 5
PIECES = [
    *(each.encode() for each in ',;\t|"\n\r\0{}[]:-/ .0½–é\ufeff'),
    *b"""NaN inf -1 1e308 99999999999999999999 0000-00-00 9999-12-31 0001-01-01 01/02/03 31/12/99
    24:00 8pm +14:00 1/2-1/2 0-0 postponed void forfeit null true @ N date home away score result
    id season status time neutral winner loser revision sequence home_conference year total 45000
    6-4 7-6(5) ret dq w/o bye tba & vs round player3 opponent penalties SF Red model_a
    \xff\xfe \xed\xa0\x80 \\ud800 \\u0000 [] {}""".split(),
    b"x" * 300,
    b"[" * 3000,
]


def seeds():
    frame = samples.frame()
    texts = [
        samples.CSV, samples.PGN, samples.GAME_LIST, samples.EVENTS, frame.write_json(),
        frame.write_ndjson(), "winner,loser,draw\nA,B,no\nB,C,yes\n",
        "Title\nDate;Time;White;Black;Result\n13/01/24;20:00;A;B;1-0\n14/01/24;8:30PM;B;C;½-½\n",
        'Date,Winner,,Loser,PtsW,PtsL\n"Sep 5, 2024",A,@,B,3,1\n"Sep 6, 2024",B,N,C,2,2\n',
        "id,season,date,home,away,score,status,neutral,stage,home_conf,away_conf,winner\n"
        "1,2023-24,2024-01-01T10:00Z,A,B,1-1 (4-3 pens),final,no,cup,x,y,A\n"
        "2,2024,2024-01-02,B,C,,scheduled,yes,,y,y,\n",
        "year,month,day,team1,team2,result,revision\n2024,1,2,A,B,1,1\n2024,1,3,B,A,0.5,2\n",
    ]  # fmt: skip
    binary = [samples.written(frame.write_parquet), samples.written(frame.write_excel)]
    return [*map(str.encode, texts), *binary, samples.scoreboard(), samples.CSV.encode("utf-16")]


def mutated(data, chance):
    for _ in range(chance.choice((1, 1, 2, 3, 6))):
        start = chance.randrange(len(data) + 1)
        stop = start + chance.choice((0, 0, 1, 1, 2, 4, 10, 40))
        other = chance.randrange(len(data) + 1)
        match chance.randrange(10):
            case 0:
                data = data[:start]
            case 1:
                data = data[:start] + chance.randbytes(stop - start) + data[stop:]
            case 2:
                data = data[:start] + data[other : other + chance.randrange(80)] + data[stop:]
            case 3:
                data = data[:start] + data[stop:]
            case 4 | 5 | 6:
                separator = chance.choice((b",", b";", b'"'))
                cells = data.split(separator)
                cells[chance.randrange(len(cells))] = chance.choice([*PIECES, b""])
                data = separator.join(cells)
            case _:
                data = data[:start] + chance.choice(PIECES) + data[stop:]
    return gzip.compress(data)[: chance.choice((None, -5))] if chance.random() < 0.02 else data


def check(*files):
    """Whatever is read must be events that the gateway would accept, and rate alike both ways.

    Return how many games were rated.
    """
    sources = [Source(str(number), data) for number, data in enumerate(files)]
    try:
        reading = read(sources)
        league = reading.add_to(League())
    except RankwireError:
        return 0
    for batch in reading.batches:
        assert not decode_at(encode("x", batch), time.time()).rejects
    Draft.of_files(sources, ReadOptions()).start(quick := League())
    assert rank(quick).document() == rank(league).document()
    return len(league.plays)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance, corpus, faults, count = random.Random(options.seed), seeds(), set(), 0
    corpus += [text.encode() for text, _ in LAYOUTS.values()]
    for seed in corpus:
        check(seed)
    end = time.monotonic() + options.seconds
    while time.monotonic() < end:
        files = [mutated(chance.choice(corpus), chance) for _ in range(chance.choice((1, 1, 1, 2)))]
        count, start = count + 1, time.process_time()
        try:
            check(*files)
            assert time.process_time() - start < SLOW_SECONDS
        except KeyboardInterrupt:
            break
        except BaseException as error:  # A panic in Rust is not an Exception.
            frames = traceback.extract_tb(error.__traceback__)
            place = str([frame for frame in frames if "site-packages" not in frame.filename][-1])
            if place not in faults:
                faults.add(place)
                folder = Path(tempfile.mkdtemp(prefix="rankwire-fuzz-"))
                for number, data in enumerate(files):
                    (folder / str(number)).write_bytes(data)
                print(f"{error!r:.200}\n  at {place}\n  input in {folder}", flush=True)
    print(f"{count:,} inputs, {len(faults)} faults.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
