/** Which files and rows of a table are live, and the delete files that say so. */
@NullMarked
package io.urutau.lake.deletes;

import org.jspecify.annotations.NullMarked;
