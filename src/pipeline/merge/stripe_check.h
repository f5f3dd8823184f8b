/* Holds a shard's records to what we write, which shows most damage and filtering. */
#pragma once
#include "shard_set.h"

/* Once this succeeds, the records are safe to sort and count. */
MUST_CHECK bool check_stripe(const Stripe *stripe, const Reference *reference, Error *error);
