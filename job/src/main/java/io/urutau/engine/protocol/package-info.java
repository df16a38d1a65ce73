/** What the coordinator and the workers say to each other. All of it carries its epoch. */
@NullMarked
package io.urutau.engine.protocol;

import org.jspecify.annotations.NullMarked;
