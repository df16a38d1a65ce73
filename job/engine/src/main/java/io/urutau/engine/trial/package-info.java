/** Tries a destination with scratch tables, for {@code urutau check}. */
@NullMarked
package io.urutau.engine.trial;

import org.jspecify.annotations.NullMarked;
