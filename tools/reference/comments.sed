# Fits the headers to Doxygen, line for line.

# The comment that follows `#pragma once` is about the file.
1,/^(#include|namespace)/ {
  s|^#pragma once$|/// @file|
  s|^$|///|
  s,^//( |$),///\1,
}

# It would take these for HTML and for bold type.
\|///| {
  s,([ (])(<[a-z_/]+\.(hpp|cuh|h)>),\1`\2`,g
  s,([ (])(__[a-z0-9_]+(\(\))?),\1`\2`,g
}

# It would take a bare comparison for the end of a template's arguments.
s/^( +)([a-z_]+ > [0-9]+)$/\1(\2)/
