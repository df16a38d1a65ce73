/** The Kubernetes operator and the admission webhook of CDCPipeline. */
@NullMarked
package io.urutau.operator;

import org.jspecify.annotations.NullMarked;
