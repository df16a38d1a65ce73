/** The metrics: their declarations, and a run's totals. */
@NullMarked
package io.urutau.meter;

import org.jspecify.annotations.NullMarked;
