# bringup sets the variables that start with bringup_.

variable "bringup_name" {
  description = "A name that is unique to the run."
  type        = string
}

variable "bringup_owner" {
  description = "Who started the run."
  type        = string
}

variable "bringup_expires" {
  description = "When the cluster may be removed, in RFC 3339."
  type        = string
}

variable "bringup_kubernetes_version" {
  description = "The Kubernetes version."
  type        = string
  default     = "1.36"
}

variable "region" {
  description = "The AWS region; by default, that of the environment or profile."
  type        = string
  default     = null
}

variable "instance_type" {
  description = "An x86-64 instance type."
  type        = string
  default     = "m6i.large"
}

variable "nodes" {
  description = "The number of nodes."
  type        = number
  default     = 2
}

variable "spot" {
  description = "Whether the nodes are spot instances."
  type        = bool
  default     = false
}
