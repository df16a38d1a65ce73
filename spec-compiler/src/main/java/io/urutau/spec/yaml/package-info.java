/** Turns YAML text into a tree that remembers its lines and the spelling of every value. */
@NullMarked
package io.urutau.spec.yaml;

import org.jspecify.annotations.NullMarked;
