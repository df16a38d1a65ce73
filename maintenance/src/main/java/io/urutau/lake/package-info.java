/** Reaching an Iceberg catalog, and changing its tables one atomic step at a time. */
@NullMarked
package io.urutau.lake;

import org.jspecify.annotations.NullMarked;
