data "aws_availability_zones" "usable" {
  # EKS puts no control plane in these.
  exclude_zone_ids = ["use1-az3", "usw1-az2", "cac1-az3"]

  filter {
    name   = "zone-type"
    values = ["availability-zone"]
  }
}

resource "aws_vpc" "this" {
  cidr_block           = "10.0.0.0/16"
  enable_dns_hostnames = true
  tags                 = { Name = var.bringup_name }
}

resource "aws_internet_gateway" "this" {
  vpc_id = aws_vpc.this.id
}

resource "aws_route" "internet" {
  route_table_id         = aws_vpc.this.main_route_table_id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.this.id
}

# Public subnets need no NAT gateway. The cluster's security group lets nothing in.
resource "aws_subnet" "public" {
  count = 2

  vpc_id                  = aws_vpc.this.id
  availability_zone       = data.aws_availability_zones.usable.names[count.index]
  cidr_block              = cidrsubnet(aws_vpc.this.cidr_block, 1, count.index)
  map_public_ip_on_launch = true
  tags                    = { "kubernetes.io/role/internal-elb" = "1" }
}
