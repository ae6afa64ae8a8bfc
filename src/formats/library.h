#pragma once

// The FlatBuffers library, as headers alone. Its own locale would need one of its sources.
#define FLATBUFFERS_LOCALE_INDEPENDENT 0

#include <flatbuffers/flexbuffers.h>
#include <flatbuffers/table.h>
#include <flatbuffers/verifier.h>
