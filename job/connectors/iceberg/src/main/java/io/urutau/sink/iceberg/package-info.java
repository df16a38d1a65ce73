/**
 * The Iceberg sink. It turns a pipeline's commits into snapshots, stages copies out of the readers'
 * sight, and stores each table's state in the table's properties.
 */
@NullMarked
package io.urutau.sink.iceberg;

import org.jspecify.annotations.NullMarked;
