/**
 * Dead letters: the rows that record a value that became null or a message that was skipped, and
 * the table beside a target that holds them.
 */
@NullMarked
package io.urutau.engine.deadletter;

import org.jspecify.annotations.NullMarked;
