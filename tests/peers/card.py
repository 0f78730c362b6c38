"""PyJWT verifies a card, and prints its nonce. Usage: card.py CARD"""

import sys

import jwt

card = sys.argv[1]
key = jwt.PyJWK(jwt.get_unverified_header(card)["jwk"])
print(jwt.decode(card, key, algorithms=["EdDSA"], options={"require": ["exp", "iat"]})["nonce"])
