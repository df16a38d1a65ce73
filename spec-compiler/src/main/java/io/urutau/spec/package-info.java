/** The keys of pipeline.yaml, the rules between them, and their compilation into a plan. */
@NullMarked
package io.urutau.spec;

import org.jspecify.annotations.NullMarked;
