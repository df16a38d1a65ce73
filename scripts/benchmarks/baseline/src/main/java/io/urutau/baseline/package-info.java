/**
 * What scripts/bench measures Urutau against: {@link io.urutau.baseline.StockJob}, which is what
 * one would build without it, and {@link io.urutau.baseline.Floor}, the work that no engine avoids.
 */
@NullMarked
package io.urutau.baseline;

import org.jspecify.annotations.NullMarked;
