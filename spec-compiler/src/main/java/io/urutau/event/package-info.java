/** Stable codes for everything that a user can act on, and the exception that carries one. */
@NullMarked
package io.urutau.event;

import org.jspecify.annotations.NullMarked;
