/** Reads and writes a table's files, on local disk or in an object store. */
@NullMarked
package io.urutau.lake.storage;

import org.jspecify.annotations.NullMarked;
