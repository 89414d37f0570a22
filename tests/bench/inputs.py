# SPDX-License-Identifier: GPL-2.0-only
"""Inputs that are too large to keep: commands for Redis, and documents for Xerces."""

import random
from collections.abc import Iterator

from steps import PROGRAMS

SYLLABLES = ["an", "bel", "cor", "du", "es", "fin", "ga", "hol", "is", "jo", "ka", "lum"]


class Dice(random.Random):
    def skewed(self, limit: int) -> int:
        """Low numbers are the commonest, as a few keys are the most wanted."""
        return int(limit * self.random() ** 3)

    def words(self, most: int) -> str:
        lengths = [self.randint(1, 3) for _ in range(self.randint(1, most))]
        return " ".join("".join(self.choices(SYLLABLES, k=length)) for length in lengths)

    def date(self) -> str:
        return f"{self.randint(1990, 2030)}-{self.randint(1, 12):02}-{self.randint(1, 28):02}"


def request(command: str, *values: object) -> str:
    """The command is split at its blanks, and the values are not."""
    words = [*command.split(), *map(str, values)]
    return f"*{len(words)}\r\n" + "".join(f"${len(word)}\r\n{word}\r\n" for word in words)


def forum_commands() -> Iterator[str]:
    """Sessions, posts, votes and followers."""
    dice = Dice(1)
    for post in range(150_000):
        user, other, old = dice.skewed(5000), dice.skewed(5000), dice.skewed(post + 1)
        yield request(f"GET session:{user}")
        yield from dice.choice(
            [
                [request(f"SET session:{user}", dice.words(6), "EX", 9000)],
                [
                    request(f"HSET post:{old} by {user} text", dice.words(8)),
                    request(f"LPUSH feed:{other} {post}"),
                    request(f"LTRIM feed:{other} 0 30"),
                ],
                [request(f"LRANGE feed:{user} 0 5"), request(f"HMGET post:{old} by text votes")],
                [request(f"HINCRBY post:{old} votes 1"), request(f"ZINCRBY top 1 post:{old}")],
                [request(f"SADD follows:{user} {other}"), request(f"SISMEMBER follows:{other} 1")],
                [request("ZREVRANGE top 0 4 WITHSCORES"), request(f"INCR visits:{user}")],
                [request(f"MGET session:{other} visits:{other}"), request(f"DEL session:{user}")],
            ]
        )


def shop_commands() -> Iterator[str]:
    """Baskets, stock, a queue of orders and a cache of pages."""
    dice = Dice(2)
    for order in range(45_000):
        buyer, item = dice.skewed(2000), dice.skewed(8000)
        yield from dice.choice(
            [
                [request(f"GET page/{item}"), request(f"SETEX page/{item} 5000", dice.words(20))],
                [request(f"GET page/{item}"), request(f"EXISTS basket/{buyer}")],
                [
                    request(f"HINCRBY basket/{buyer} item{item % 40} 2"),
                    request(f"DECRBY stock/{item} 2"),
                    request(f"EXPIRE basket/{buyer} 5000"),
                ],
                [
                    request(f"HGETALL basket/{buyer}"),
                    request(f"RPUSH orders {order}/{buyer}"),
                    request(f"DEL basket/{buyer}"),
                ],
                [request("LPOP orders"), request(f"SADD buyers/{item % 50} name{buyer}")],
                [
                    request(f"ZADD prices/{item % 9} {dice.randrange(500)} item{item}"),
                    request(f"ZRANGEBYSCORE prices/{item % 9} {buyer % 500} +inf LIMIT 0 3"),
                ],
            ]
        )


def root(name: str) -> str:
    namespace = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
    schema = (PROGRAMS / f"{name}.xsd").as_uri()
    return f'<{name} {namespace} xsi:noNamespaceSchemaLocation="{schema}">\n'


def orders_document() -> Iterator[str]:
    """About one price in a thousand is too high for the schema."""
    dice = Dice(3)
    yield root("orders")
    for order in range(22_000):
        yield f' <order id="o{order}" state="{dice.choice(["open", "paid", "sent"])}">\n'
        yield f"  <placed>{dice.date()}T{dice.randrange(24):02}:30:00Z</placed>\n"
        address = f"<address>{dice.words(5)} &amp; {dice.words(2)}</address>"
        yield f"  {dice.choice([address, address, '<collected>true</collected>'])}\n"
        for _ in range(dice.randint(1, 4)):
            count = dice.choice(["", f' count="{dice.randint(2, 30)}"'])
            note = dice.choice(["", "", f"<note>{dice.words(12)}</note>"])
            yield f'  <item code="KB-{dice.randint(100, 99999)}"{count}>'
            yield f"<name>{dice.words(3)}</name><price>{dice.randrange(100000) / 100}</price>"
            yield f"{note}</item>\n"
        yield " </order>\n"
    yield "</orders>\n"


def library_document() -> Iterator[str]:
    """About one book in a hundred has a cover that the schema does not know."""
    dice = Dice(4)
    yield root("library")
    for _ in range(10_000):
        cover = dice.choices(["", ' cover="cloth"', ' cover="vellum"'], [60, 39, 1])[0]
        yield f'<book shelf="{dice.randrange(999)}.{dice.randrange(99)} {dice.words(1)}"{cover}>\n'
        yield f"\t<title> {dice.words(6)} </title>\n"
        yield from (f"\t<author>{dice.words(2)}</author>\n" for _ in range(1 + dice.skewed(3)))
        yield f"\t<pages>{dice.randint(20, 900)}</pages>\n"
        if dice.randrange(3):
            tag = dice.choice(["em", "quote"])
            yield f"\t<summary>{dice.words(15)} <{tag}>{dice.words(3)}</{tag}>&#8230;</summary>\n"
        for _ in range(dice.randrange(4)):
            fine = dice.choice(["", f' fine="{dice.randrange(400) / 20}"'])
            yield f'\t<loan reader="{dice.words(1)}" due="{dice.date()}"{fine}/>\n'
        yield "</book>\n"
    yield "</library>\n"
